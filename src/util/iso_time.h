#include "util/units.h"
