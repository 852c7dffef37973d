/* The libraries of the Fortran and Python drivers. */
#include "library.h"

const struct library *const libraries[] = {&kiln_library, &kiln_async_library, &kiln_step_library,
                                           NULL};
