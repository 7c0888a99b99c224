/* What the user is told beside the result. A thousand logs that earn one note share one line. */
#include <stdarg.h>
#include <stdio.h>

#include "import/formats.h"

void bws_import_note(bws_import *import, const char *format, ...)
{
    char text[1024];
    va_list args;
    va_start(args, format);
    vsnprintf(text, sizeof text, format, args);
    va_end(args);
    if (!import->note_texts)
        import->note_texts = bws_names_create();
    const char *pooled = bws_intern(import->note_texts, text);
    size_t input = import->inputs.count - 1;
    if (bws_name_id(pooled) == import->input_notes.count)
        BWS_PUSH(import->input_notes, (bws_input_note){pooled, input, input, 0});
    bws_input_note *note = &import->input_notes.at[bws_name_id(pooled)];
    note->more_inputs += note->last_input != input;
    note->last_input = input;
}

void bws_import_list_notes(bws_import *import)
{
    BWS_EACH (note, import->input_notes) {
        const char *name = import->inputs.at[note->first_input];
        if (note->more_inputs)
            bws_strings_printf(&import->notes, "%s and %zu more: %s", name, note->more_inputs,
                               note->text);
        else
            bws_strings_printf(&import->notes, "%s: %s", name, note->text);
    }
}
