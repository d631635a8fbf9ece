/* The names section is written by resolve/stored. */
#pragma once

#include "resolve/dso/dsos.h"
#include "resolve/stored/section.h"
