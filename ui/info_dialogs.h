/* The dialogs that only inform: a row's details, the notices and the help. */
#pragma once

#include "ui/state.h"

action_handler show_details, show_notices, show_help;
