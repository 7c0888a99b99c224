#include "judge/act/tag.h"

#include <stdio.h>
#include <string.h>

#include "judge/explain/causes.h"

/* Slurm's database keeps 255, and bws_printable a few less. */
#define MAX_REASON_BYTES 250

bws_tag bws_tag_of(const bws_finding *finding)
{
    bws_tag tag;
    BWS_FORMAT(tag.cause, "%s", finding->cause);
    BWS_FORMAT(tag.device, "%s", bws_printable(finding->device).text);
    BWS_FORMAT(tag.access, "%s", finding->access);
    return tag;
}

bws_phrase bws_drain_reason(const bws_finding *finding)
{
    bws_tag tag = bws_tag_of(finding);
    bws_phrase end, reason;
    BWS_FORMAT(end.text, " [%s%s%s%s%s]", tag.cause, *tag.device ? " " : "", tag.device,
               *tag.access ? " " : "", tag.access);
    BWS_FORMAT(reason.text, BWS_OUR_REASON " %s: %s", bws_verdict_names[finding->verdict],
               bws_printable(bws_finding_detail(finding).text).text);
    size_t length = strlen(reason.text), room = MAX_REASON_BYTES - strlen(end.text);
    bool is_cut = length > room;
    if (is_cut)
        length = room - strlen("...");
    while ((reason.text[length] & 0xc0) == 0x80) /* inside a UTF-8 character */
        length--;
    bws_format(reason.text + length, sizeof reason.text - length, "%s%s", is_cut ? "..." : "",
               end.text);
    return reason;
}

bool bws_read_tag(const char *reason, bws_tag *tag)
{
    bool has_tag = false;
    for (const char *open = reason; (open = strchr(open, '[')); open++) {
        bws_phrase inside;
        bws_tag found = {""};
        size_t length = strcspn(open + 1, "[]");
        BWS_FORMAT(inside.text, "%.*s", (int)length, open + 1);
        int words = sscanf(inside.text, "%31s %31s %95s", found.cause, found.device, found.access);
        /* A person's own brackets, as in "new DIMM [ticket 12]", name no cause. */
        if (open[length + 1] == ']' && words > 0 && bws_is_cause(found.cause)) {
            *tag = found;
            has_tag = true;
        }
    }
    return has_tag;
}
