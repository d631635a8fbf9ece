/* A yes or no that can be told from not having been asked. It is a plain value. */
#pragma once

enum choice { CHOICE_DEFAULT, CHOICE_YES, CHOICE_NO };
