// The sizes of src/bounded/small/stencil.ts and sample.ts.

#pragma once

#include "../common.h"

enum { TAPS = 24, NEAR_TAPS = 6 };
/** A row of a sample has an index for each tap, then the point's own. */
enum { ROW = TAPS + 1 };
