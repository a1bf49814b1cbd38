/* A batch's progress line, on a terminal.  The caller keeps its threads from calling at once. */
#pragma once
#include "json/json.h"

void progress_start(void);
bool progress_shows(void);
/* So many records are this fraction of the input; 0 if there is no telling. */
void progress_expect(long long records, double fraction);
void progress_count(jv record);
void progress_draw(void);
/* Before a record is printed, which may go to the same terminal. */
void progress_make_way(void);
void progress_end(void);
