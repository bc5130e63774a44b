/* Prints a struct ruby_layout. It needs the internal headers, which are in Ruby's source. */
#include <vm_core.h>

#include <internal/class.h>
#include <iseq.h>
#include <ruby/version.h>

#include "print.h"

#define VERSION (100 * RUBY_API_VERSION_MAJOR + RUBY_API_VERSION_MINOR)

typedef struct rb_iseq_constant_body body;

static void print_frames(void)
{
	OFFSET_OF(context_stack, rb_execution_context_t, vm_stack);
	OFFSET_OF(context_stack_size, rb_execution_context_t, vm_stack_size);
	OFFSET_OF(context_frame, rb_execution_context_t, cfp);
	OFFSET_OF(context_thread, rb_execution_context_t, thread_ptr);
	OFFSET_OF(thread_context, rb_thread_t, ec);

	VALUE_OF(frame_size, sizeof(rb_control_frame_t));
	OFFSET_OF(frame_pc, rb_control_frame_t, pc);
	OFFSET_OF(frame_sequence, rb_control_frame_t, iseq);
	OFFSET_OF(frame_environment, rb_control_frame_t, ep);

	VALUE_OF(kind_mask, VM_FRAME_MAGIC_MASK);
	VALUE_OF(c_method_kind, VM_FRAME_MAGIC_CFUNC);
	VALUE_OF(eval_kind, VM_FRAME_MAGIC_EVAL);
	VALUE_OF(dummy_kind, VM_FRAME_MAGIC_DUMMY);
	VALUE_OF(finish_flag, VM_FRAME_FLAG_FINISH);
	VALUE_OF(block_method_flag, VM_FRAME_FLAG_BMETHOD);
	VALUE_OF(c_frame_flag, VM_FRAME_FLAG_CFRAME);
	VALUE_OF(local_flag, VM_ENV_FLAG_LOCAL);
}

/* The bits that say that a definition has an alias, or has been given to another class. */
static unsigned shared_mask(void)
{
#if VERSION >= 303
	rb_method_definition_t definition = { .aliased = 1 };
#else
	rb_method_definition_t definition = { .alias_count = -1 };
#endif
	unsigned bits;

	memcpy(&bits, &definition, sizeof bits);
	return bits;
}

static void print_code(void)
{
	VALUE_OF(internal_mask, IMEMO_MASK << FL_USHIFT | T_MASK);
	VALUE_OF(method_type, imemo_ment << FL_USHIFT | T_IMEMO);
	VALUE_OF(variables_type, imemo_svar << FL_USHIFT | T_IMEMO);
	OFFSET_OF(variables_method, struct vm_svar, cref_or_me);
	VALUE_OF(method_size, sizeof(rb_callable_method_entry_t));
	OFFSET_OF(method_definition, rb_callable_method_entry_t, def);
	OFFSET_OF(method_owner, rb_callable_method_entry_t, owner);
	VALUE_OF(definition_size, sizeof(rb_method_definition_t));
	OFFSET_OF(definition_function, rb_method_definition_t, body.cfunc.func);
	OFFSET_OF(definition_name, rb_method_definition_t, original_id);
	OFFSET_OF(definition_serial, rb_method_definition_t, method_serial);

	VALUE_OF(shared_mask, shared_mask());

	OFFSET_OF(sequence_body, rb_iseq_t, body);
	OFFSET_OF(body_size, body, local_table);
	OFFSET_OF(body_length, body, iseq_size);
	OFFSET_OF(body_code, body, iseq_encoded);
	OFFSET_OF(body_path, body, location.pathobj);
	OFFSET_OF(body_label, body, location.label);
	OFFSET_OF(body_first_line, body, location.first_lineno);
	VALUE_OF(first_line_shift, sizeof(((body *)0)->location.first_lineno) == sizeof(VALUE));
	OFFSET_OF(body_lines, body, insns_info.body);
	OFFSET_OF(body_line_count, body, insns_info.size);
	OFFSET_OF(body_line_index, body, insns_info.succ_index_table);
	VALUE_OF(line_size, sizeof(struct iseq_insn_info_entry));
}

static void print_objects(void)
{
	VALUE_OF(type_mask, T_MASK);
	VALUE_OF(string_type, T_STRING);
	VALUE_OF(array_type, T_ARRAY);
	VALUE_OF(class_type, T_CLASS);
	VALUE_OF(module_type, T_MODULE);
	VALUE_OF(string_on_heap_flag, RSTRING_NOEMBED);
	OFFSET_OF(string_pointer, struct RString, as.heap.ptr);
	OFFSET_OF(string_inline, struct RString, as.embed.ary);
#if VERSION >= 303
	OFFSET_OF(string_length, struct RString, len);
#else
	OFFSET_OF(string_length, struct RString, as.heap.len);
#endif
#if VERSION < 302
	VALUE_OF(inline_length_mask, RSTRING_EMBED_LEN_MASK);
	VALUE_OF(inline_length_shift, RSTRING_EMBED_LEN_SHIFT);
#endif
	VALUE_OF(array_inline_flag, RARRAY_EMBED_FLAG);
	OFFSET_OF(array_pointer, struct RArray, as.heap.ptr);
	OFFSET_OF(array_inline, struct RArray, as.ary);
	VALUE_OF(last_operator, tLAST_OP_ID);
}

static void print_classes(void)
{
	VALUE_OF(singleton_flag, FL_SINGLETON);
#if VERSION >= 303
	OFFSET_OF(class_path, struct RClass_and_rb_classext_t, classext.classpath);
	OFFSET_OF(class_attached, struct RClass_and_rb_classext_t,
		  classext.as.singleton_class.attached_object);
#elif VERSION == 302
	VALUE_OF(class_variables, sizeof(struct RClass) + offsetof(rb_classext_t, iv_ptr));
	VALUE_OF(shape_shift, SHAPE_FLAG_SHIFT);
	VALUE_OF(shape_size, sizeof(rb_shape_t));
	OFFSET_OF(shape_name, rb_shape_t, edge_name);
	OFFSET_OF(shape_count, rb_shape_t, next_iv_index);
	OFFSET_OF(shape_parent, rb_shape_t, parent_id);
#else
	OFFSET_OF(class_extension, struct RClass, ptr);
	OFFSET_OF(class_variables, rb_classext_t, iv_tbl);
	OFFSET_OF(table_count, st_table, entries_bound);
	OFFSET_OF(table_entries, st_table, entries);
#endif
}

int main(void)
{
	BEGIN(RUBY_API_VERSION_MAJOR, RUBY_API_VERSION_MINOR, "");
	print_frames();
	print_code();
	print_objects();
	print_classes();
	END();
}
