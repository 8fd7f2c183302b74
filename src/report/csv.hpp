#pragma once

#include "model/csv.hpp"
