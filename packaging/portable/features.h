/* Follows config.h in the portable heattop, and takes back what would need the machine's libraries.
 */
#pragma once

#define PORTABLE 1

#undef HAVE_CURL
#undef HAVE_DEBUGINFOD
#undef ENABLE_NLS
