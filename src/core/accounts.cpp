#include "core/accounts.h"
