#include "judge/act/tag.h"

#include <string.h>

/* Slurm's accounting database keeps 255. */
#define USUAL_REASON_BYTES 250
#define MIN_SENTENCE_BYTES 100

bool bws_add_tag(bws_tags *tags, bws_tag tag)
{
    BWS_EACH (each, *tags)
        if (each->key == tag.key)
            return false;
    BWS_PUSH(*tags, tag);
    return true;
}

void bws_read_tags(const bws_judgement *judgement, const char *reason, bws_tags *tags)
{
    bws_names *words = judgement->words;
    bool has_tag = false;
    for (const char *cause = reason; (cause = strstr(cause, " ["));) {
        cause += strlen(" [");
        size_t cause_bytes = strspn(cause, "abcdefghijklmnopqrstuvwxyz_");
        if (!cause_bytes || cause[cause_bytes] != ':')
            continue;
        const char *key = cause + cause_bytes + 1;
        size_t key_bytes = strcspn(key, "] ");
        if (!key_bytes || key[key_bytes] != ']')
            continue;
        has_tag = true;
        bws_add_tag(tags, (bws_tag){bws_intern_bytes(words, cause, cause_bytes),
                                    bws_intern_bytes(words, key, key_bytes)});
    }
    if (!has_tag)
        bws_add_tag(
            tags, (bws_tag){bws_intern(words, BWS_UNTAGGED_CAUSE), bws_intern(words, BWS_KEY_ALL)});
}

const char *bws_drain_reason(const bws_judgement *judgement, const bws_finding *worst,
                             const bws_tags *tags)
{
    bws_buffer end = {0}, reason = {0};
    BWS_EACH (tag, *tags)
        bws_buffer_printf(&end, " [%s:%s]", tag->cause, tag->key);
    bws_phrase sentence = bws_phrase_of(BWS_OUR_REASON " %s: %s", bws_verdict_names[worst->verdict],
                                        bws_printable(bws_finding_detail(worst).text).text);
    /* An imported text must not pass for a tag. */
    for (char *bracket; (bracket = strpbrk(sentence.text, "[]"));)
        *bracket = *bracket == '[' ? '(' : ')';
    size_t length = strlen(sentence.text),
           room = USUAL_REASON_BYTES - BWS_MIN(end.count, USUAL_REASON_BYTES - MIN_SENTENCE_BYTES);
    bool is_cut = length > room;
    if (is_cut)
        length = room - strlen("...");
    while ((sentence.text[length] & 0xc0) == 0x80) /* inside a UTF-8 character */
        length--;
    bws_buffer_printf(&reason, "%.*s%s", (int)length, sentence.text, is_cut ? "..." : "");
    bws_buffer_add(&reason, end.at, end.count);
    const char *text = bws_intern(judgement->words, reason.at);
    free(end.at);
    free(reason.at);
    return text;
}
