/* Prints a struct python_layout. */
#define Py_BUILD_CORE
#include <Python.h>

#include <frameobject.h>
#include <internal/pycore_interp.h>
#include <internal/pycore_runtime.h>
#if PY_MINOR_VERSION >= 11
#include <internal/pycore_frame.h>
#endif
#if PY_MINOR_VERSION >= 14
#include <internal/pycore_interpframe_structs.h>
#endif

#include "print.h"

static void print_threads(void)
{
#if PY_MINOR_VERSION >= 13
	OFFSET_OF(states_free_threaded, _Py_DebugOffsets, free_threaded);
	OFFSET_OF(states_interpreters, _Py_DebugOffsets, runtime_state.interpreters_head);
	OFFSET_OF(states_next, _Py_DebugOffsets, interpreter_state.next);
	OFFSET_OF(states_threads, _Py_DebugOffsets, interpreter_state.threads_head);
#else
	OFFSET_OF(runtime_interpreters, _PyRuntimeState, interpreters.head);
	OFFSET_OF(interpreter_next, PyInterpreterState, next);
#if PY_MINOR_VERSION >= 11
	OFFSET_OF(interpreter_threads, PyInterpreterState, threads.head);
#else
	OFFSET_OF(interpreter_threads, PyInterpreterState, tstate_head);
#endif
#endif
	OFFSET_OF(thread_next, PyThreadState, next);
	OFFSET_OF(thread_id, PyThreadState, thread_id);
#if PY_MINOR_VERSION >= 13
	OFFSET_OF(thread_frame, PyThreadState, current_frame);
#elif PY_MINOR_VERSION >= 11
	OFFSET_OF(thread_frame, PyThreadState, cframe);
	OFFSET_OF(cframe_frame, _PyCFrame, current_frame);
	OFFSET_OF(cframe_previous, _PyCFrame, previous);
	OFFSET_OF(thread_stack_top, PyThreadState, datastack_top);
	OFFSET_OF(thread_stack_limit, PyThreadState, datastack_limit);
#else
	OFFSET_OF(thread_frame, PyThreadState, frame);
#endif
}

static void print_frame(void)
{
#if PY_MINOR_VERSION < 11
	OFFSET_OF(frame_size, PyFrameObject, f_lineno);
	OFFSET_OF(frame_previous, PyFrameObject, f_back);
	OFFSET_OF(frame_code, PyFrameObject, f_code);
	OFFSET_OF(frame_instruction, PyFrameObject, f_lasti);
#else
	OFFSET_OF(frame_size, _PyInterpreterFrame, localsplus);
	OFFSET_OF(frame_previous, _PyInterpreterFrame, previous);
#if PY_MINOR_VERSION >= 13
	OFFSET_OF(frame_code, _PyInterpreterFrame, f_executable);
	OFFSET_OF(frame_instruction, _PyInterpreterFrame, instr_ptr);
#else
	OFFSET_OF(frame_code, _PyInterpreterFrame, f_code);
	OFFSET_OF(frame_instruction, _PyInterpreterFrame, prev_instr);
#endif
#if PY_MINOR_VERSION >= 12
	OFFSET_OF(frame_mark, _PyInterpreterFrame, owner);
#else
	OFFSET_OF(frame_mark, _PyInterpreterFrame, is_entry);
#endif
#if PY_MINOR_VERSION >= 14
	VALUE_OF(entry_mark, FRAME_OWNED_BY_INTERPRETER);
#elif PY_MINOR_VERSION >= 12
	VALUE_OF(entry_mark, FRAME_OWNED_BY_CSTACK);
#else
	VALUE_OF(entry_mark, 1);
#endif
#endif
}

static void print_code(void)
{
	OFFSET_OF(code_file, PyCodeObject, co_filename);
	OFFSET_OF(code_first_line, PyCodeObject, co_firstlineno);
#if PY_MINOR_VERSION >= 10
	OFFSET_OF(code_lines, PyCodeObject, co_linetable);
#else
	OFFSET_OF(code_lines, PyCodeObject, co_lnotab);
#endif
#if PY_MINOR_VERSION >= 11
	OFFSET_OF(code_size, PyCodeObject, co_code_adaptive);
	OFFSET_OF(code_name, PyCodeObject, co_qualname);
	OFFSET_OF(code_first_traceable, PyCodeObject, _co_firsttraceable);
#else
	VALUE_OF(code_size, sizeof(PyCodeObject));
	OFFSET_OF(code_name, PyCodeObject, co_name);
#endif
#if PY_MINOR_VERSION == 9
	OFFSET_OF(code_flags, PyCodeObject, co_flags);
	VALUE_OF(generator_flags, CO_GENERATOR | CO_COROUTINE | CO_ASYNC_GENERATOR);
#endif
#if PY_MINOR_VERSION >= 14 && defined(Py_GIL_DISABLED)
	OFFSET_OF(code_copies, PyCodeObject, co_tlbc);
	OFFSET_OF(copies_items, _PyCodeArray, entries);
	OFFSET_OF(frame_copy, _PyInterpreterFrame, tlbc_index);
#endif
}

/* The lowest of the bits that a member has in a string's state. */
#define STATE_BIT(name, member)                               \
	do {                                                  \
		PyASCIIObject string = { .state.member = 1 }; \
		unsigned bits;                                \
		memcpy(&bits, &string.state, sizeof bits);    \
		VALUE_OF(name, __builtin_ctz(bits));          \
	} while (0)

static void print_objects(void)
{
	OFFSET_OF(object_length, PyVarObject, ob_size);
	OFFSET_OF(bytes_data, PyBytesObject, ob_sval);
	OFFSET_OF(string_length, PyASCIIObject, length);
	OFFSET_OF(string_state, PyASCIIObject, state);
	VALUE_OF(ascii_data, sizeof(PyASCIIObject));
	VALUE_OF(other_data, sizeof(PyCompactUnicodeObject));
	STATE_BIT(width_bit, kind);
	STATE_BIT(compact_bit, compact);
	STATE_BIT(ascii_bit, ascii);
}

int main(void)
{
#ifdef Py_GIL_DISABLED
	BEGIN(PY_MAJOR_VERSION, PY_MINOR_VERSION, "t");
	VALUE_OF(is_free_threaded, 1);
#else
	BEGIN(PY_MAJOR_VERSION, PY_MINOR_VERSION, "");
#endif
	print_threads();
	print_frame();
	print_code();
	print_objects();
	END();
}
