/* Holds the options against the machine that a survey has found. */
#ifndef GPU_CHECK_JUDGE_H
#define GPU_CHECK_JUDGE_H

#include "plugin/check/survey.h"

/* Adds to the findings of the setup's configuration. */
void judge_options(struct setup *setup, const struct survey *survey);

#endif
