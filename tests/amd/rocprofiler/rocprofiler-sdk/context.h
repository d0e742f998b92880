#include "tests/amd/rocprofiler/sdk.h"
