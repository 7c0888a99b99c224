/* CSV as people and spreadsheets really save it. */
#ifndef BWS_CORE_CSV_H
#define BWS_CORE_CSV_H

#include <stdint.h>

#include "core/text.h"

/* One cell. Text that a spreadsheet would take for a formula gets an apostrophe in front, which the
 * reader takes off again. */
#define BWS_CSV_GUARDED "=+-@\t\r'"
void bws_csv_add_text(bws_buffer *line, const char *text);

#endif
