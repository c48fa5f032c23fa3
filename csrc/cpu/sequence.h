#pragma once

#include "cpu/loops.h"
