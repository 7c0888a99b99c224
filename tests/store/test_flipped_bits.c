/* A survey with one flipped bit is either refused, or read with every cell as it was. So no flip
 * can change a verdict. The characters of text are spared, since HDF5 has no checksum for them.
 *   test_flipped_bits [FLIPS [SEED]] */
#include "testing.h"

#include <fcntl.h>
#include <unistd.h>

#include "model/wire.h"
#include "store/survey_file.h"
#include "util/files.h"

static uint64_t flips = 2000, seed = 1;
static char path[64];

/* Every cell of the tables that a verdict can depend on; nothing if the file is refused. */
static bws_buffer cells_of_file(void)
{
    bws_buffer cells = {0};
    bws_survey *survey = bws_survey_read(path, BWS_WITHOUT_SAMPLES, NULL, NULL);
    for (bws_table_id table = 0; survey && table < BWS_TABLES; table++)
        for (size_t i = 0; i < survey->tables[table].count; i++)
            bws_wire_put_row(&cells, table, bws_survey_row(survey, table, i), NULL);
    bws_survey_destroy(survey);
    return cells;
}

static uint64_t number_at(const char *at, size_t bytes)
{
    uint64_t value = 0;
    while (bytes--)
        value = value << 8 | (unsigned char)at[bytes];
    return value;
}

/* A collection of strings, and each string in it, starts with 8 bytes and then its size. */
static bool *mark_text(const bws_buffer *image)
{
    bool *is_text = bws_alloc(image->count, sizeof *is_text);
    for (size_t start = 0; start + 16 < image->count; start++) {
        if (memcmp(image->at + start, "GCOL\1", 5) != 0)
            continue;
        size_t end = start + number_at(image->at + start + 8, 8);
        for (size_t at = start + 16; at + 16 <= end && number_at(image->at + at, 2);) {
            size_t length = number_at(image->at + at + 8, 8);
            memset(is_text + at + 16, true, length);
            at += 16 + (length + 7) / 8 * 8;
        }
    }
    return is_text;
}

static bws_buffer write_file(bws_survey *survey)
{
    bws_buffer image = {0};
    assert_int_equal(bws_survey_encode(survey, BWS_KEEP_SAMPLES, &image, NULL), 0);
    assert_int_equal(bws_write_file(path, image.at, image.count, true, NULL), 0);
    bws_survey_destroy(survey);
    return image;
}

/* Returns whether the file was refused. */
static bool try_flip(const bws_buffer *image, size_t at, unsigned bit, const bws_buffer *sound)
{
    int file = open(path, O_WRONLY);
    assert_int_equal(pwrite(file, &(char){(char)(image->at[at] ^ 1 << bit)}, 1, (off_t)at), 1);
    bws_buffer cells = cells_of_file();
    assert_int_equal(pwrite(file, image->at + at, 1, (off_t)at), 1);
    close(file);
    bool is_same = cells.at && sound->at && cells.count == sound->count &&
                   memcmp(cells.at, sound->at, cells.count) == 0;
    if (cells.at && !is_same)
        fail_msg("bit %u of byte %zu changed the survey unnoticed", bit, at);
    free(cells.at);
    return !cells.count;
}

/* It has a soak, the network, slow cores, ECC counts, DIMMs and adapters. */
static bws_survey *soaked_survey(void)
{
    bws_survey *survey = bws_survey_read(TEST_DATA "/soak-0.2.0.h5", BWS_EVERY_TABLE, NULL, NULL);
    assert_non_null(survey);
    return survey;
}

TEST(a_flip_anywhere_in_the_structure_is_harmless_or_refused)
{
    bws_buffer image = write_file(soaked_survey()), sound = cells_of_file();
    bool *is_text = mark_text(&image);
    uint64_t refused = 0;
    for (uint64_t done = 0; done < flips;) {
        size_t at = next_random(&seed) % image.count;
        /* Most of the file is unused zeros, so three flips in four go to other bytes. */
        if (is_text[at] || (done % 4 && !image.at[at]))
            continue;
        refused += try_flip(&image, at, next_random(&seed) % 8, &sound);
        done++;
    }
    assert_in_range(refused, flips / 4, flips - 1);
    free(is_text);
    free(sound.at);
    free(image.at);
}

TEST(a_chunk_that_drops_out_of_its_index_is_noticed)
{
    bws_survey *survey = soaked_survey();
    bws_soak_row row = survey->soak.at[survey->soak.count - 1];
    while (survey->soak.count < 40000) { /* three chunks */
        row.start_ns++;
        bws_survey_add(survey, BWS_SOAK, &row);
    }
    bws_buffer image = write_file(survey), sound = cells_of_file();
    /* The leaf of a B-tree of chunks, with three entries. The flip leaves it two. */
    static const char leaf[] = "TREE\1\0\3";
    int refused = 0;
    for (size_t at = 0; at + sizeof leaf < image.count; at++)
        if (memcmp(image.at + at, leaf, sizeof leaf) == 0)
            refused += try_flip(&image, at + 6, 0, &sound);
    assert_true(refused >= 5);
    free(sound.at);
    free(image.at);
}

int main(int argc, char **argv)
{
    flips = argc > 1 ? strtoull(argv[1], NULL, 10) : flips;
    seed = argc > 2 ? strtoull(argv[2], NULL, 10) : seed;
    BWS_FORMAT(path, "flipped-%d.h5", (int)getpid());
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_flip_anywhere_in_the_structure_is_harmless_or_refused),
        cmocka_unit_test(a_chunk_that_drops_out_of_its_index_is_noticed)};
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    unlink(path);
    return failures;
}
