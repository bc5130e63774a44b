/* With the linker's --wrap=NAME, every call of NAME comes to WRAPPER(NAME), which may call
 * REAL(NAME). */
#pragma once

#define WRAPPER(name) __wrap_##name
#define REAL(name) __real_##name
#define DECLARE_WRAPPED(name) __typeof__(name) WRAPPER(name), REAL(name)
