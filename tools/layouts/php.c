/* Prints a struct php_layout. */
#define _GNU_SOURCE
#include <php.h>

#include <zend_generators.h>

#include "print.h"

int main(void)
{
	BEGIN(PHP_MAJOR_VERSION, PHP_MINOR_VERSION, "");
	VALUE_OF(api, ZEND_MODULE_API_NO);
	OFFSET_OF(globals_call, zend_executor_globals, current_execute_data);

	OFFSET_OF(call_size, zend_execute_data, symbol_table);
	OFFSET_OF(call_instruction, zend_execute_data, opline);
	OFFSET_OF(call_function, zend_execute_data, func);
	OFFSET_OF(call_object, zend_execute_data, This.value);
	OFFSET_OF(call_flags, zend_execute_data, This.u1.type_info);
	OFFSET_OF(call_previous, zend_execute_data, prev_execute_data);
	VALUE_OF(top_flag, ZEND_CALL_TOP);

	OFFSET_OF(generator_call, zend_generator, execute_data);
	OFFSET_OF(generator_delegate, zend_generator, node.parent);
	OFFSET_OF(generator_stand_in, zend_generator, execute_fake);

	VALUE_OF(internal_type, ZEND_INTERNAL_FUNCTION);
	VALUE_OF(user_type, ZEND_USER_FUNCTION);
	VALUE_OF(eval_type, ZEND_EVAL_CODE);
	OFFSET_OF(function_name, zend_function, common.function_name);
	OFFSET_OF(function_class, zend_function, common.scope);
	OFFSET_OF(function_handler, zend_internal_function, handler);
	OFFSET_OF(internal_size, zend_internal_function, module);
	OFFSET_OF(function_code, zend_op_array, opcodes);
	OFFSET_OF(function_length, zend_op_array, last);
	OFFSET_OF(function_file, zend_op_array, filename);
	OFFSET_OF(function_first_line, zend_op_array, line_start);
	OFFSET_OF(function_size, zend_op_array, reserved);

	VALUE_OF(instruction_size, sizeof(zend_op));
	OFFSET_OF(instruction_line, zend_op, lineno);
	OFFSET_OF(class_name, zend_class_entry, name);
	OFFSET_OF(string_flags, zend_string, gc.u.type_info);
	VALUE_OF(string_type, IS_STRING);
	OFFSET_OF(string_length, zend_string, len);
	OFFSET_OF(string_data, zend_string, val);
	END();
}
