/* Lets the reader's thread unwind samples in their rings, whenever the model is not in use. */
#pragma once

#include "engine/model.h"
#include "sampling/rings/reader.h"

struct early_unwinder model_early_unwinder(struct model *model);
