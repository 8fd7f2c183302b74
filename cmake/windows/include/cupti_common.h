// For MinGW. CUPTI packs its records on Windows in words that only MSVC knows; these give the same layout.
#pragma once

#include_next <cupti_common.h>

#undef START_PACKED_ALIGNMENT
#undef PACKED_ALIGNMENT
#undef END_PACKED_ALIGNMENT
#define START_PACKED_ALIGNMENT
#define PACKED_ALIGNMENT __attribute__((packed, aligned(8)))
#define END_PACKED_ALIGNMENT
