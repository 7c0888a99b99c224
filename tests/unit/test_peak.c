/* The peak of each domain, from the firmware's table and from udev's copy of it. */
#include <ftw.h>
#include <math.h>
#include <stdio.h>
#include <sys/stat.h>

#include "testing.h"
#include "topology/host_state.h"
#include "util/files.h"
#include "util/units.h"

#define TABLE "sys/firmware/dmi/tables/DMI"
#define DATABASE "run/udev/data/+dmi:id"

enum { DDR4 = 0x1a, DDR5 = 0x22, REGISTERED = 1 << 13 };

/* A Memory Device of SMBIOS 3.2, as far as it matters here. */
typedef struct __attribute__((packed)) {
    uint8_t type, length;
    uint16_t handle, array, error_handle, total_width, data_width, size;
    uint8_t form, set, locator, bank, memory_type;
    uint16_t detail, rated_speed;
    uint8_t maker, serial, tag, part, attributes;
    uint32_t extended_size;
    uint16_t configured_speed, voltages[3];
    uint8_t technology;
} module;

typedef struct {
    const char *what;
    const char *bank, *locator; /* see label_of */
    int sockets, channels;      /* of the board, and of a socket */
    const char *slots;          /* x for a module and . for none, in the firmware's order */
    int gib, type, speed;
    const char *domains;  /* the modules in each */
    const char *expected; /* the GB/s of each, and the filled and empty channels */
    bool is_unbuffered, has_one_cpu;
    const char *empty_bank;
    size_t odd_offset; /* a 16-bit field of the last module that differs, and how */
    uint16_t odd_value;
} machine;

static char root[64];

static void put(const char *name, const void *data, size_t bytes)
{
    bws_phrase path = bws_phrase_of("%s/%s", root, name);
    for (char *slash = path.text + strlen(root); (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        mkdir(path.text, 0700);
    }
    FILE *file = fopen(path.text, "w");
    assert_non_null(file);
    assert_int_equal(fwrite(data, 1, bytes, file), bytes);
    assert_int_equal(fclose(file), 0);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind;
    return place->level ? remove(path) : 0;
}

static void clear_root(void)
{
    assert_int_equal(nftw(root, remove_entry, 8, FTW_DEPTH | FTW_PHYS), 0);
}

/* $s, $c and $d are the socket, its channel and the channel's slot from 0, and $S and $D from 1. $l
 * is the channel's letter in its socket, and $L in the board. $n is the half of the socket, and $h
 * the channel in it. $A is the socket's letter, and $i its slot from 1. */
static bws_phrase label_of(const machine *m, const char *form, int slot)
{
    int per_socket = (int)strlen(m->slots) / m->sockets, depth = per_socket / m->channels;
    int socket = slot / per_socket, channel = slot % per_socket / depth, half = m->channels / 2;
    const char *const keys = "sScdDnhilLA";
    const int values[] = {socket,           socket + 1,     channel,        slot % depth,
                          slot % depth + 1, channel / half, channel % half, slot % per_socket + 1,
                          channel,          slot / depth,   socket};
    bws_phrase label = {""};
    for (; *form; form++) {
        const char *key = *form == '$' ? strchr(keys, *++form) : NULL;
        if (key && !strchr("lLA", *key))
            label = bws_phrase_of("%s%d", label.text, values[key - keys]);
        else
            label = bws_phrase_of("%s%c", label.text, key ? 'A' + values[key - keys] : *form);
    }
    return label;
}

static bws_phrase bank_of(const machine *m, int slot)
{
    return label_of(m, m->slots[slot] == '.' && m->empty_bank ? m->empty_bank : m->bank, slot);
}

static bws_buffer table_of(const machine *m)
{
    bws_buffer table = {0};
    bws_buffer_add(&table, "\x01\x04\x00\x00\0\0\x02\x05\x01\x00\x01Maker\0\0", 18);
    for (int slot = 0; m->slots[slot]; slot++) {
        module one = {.type = 17, .length = sizeof one, .locator = 1, .bank = 2, .memory_type = 2};
        if (m->slots[slot] == 'x') {
            one.data_width = 64, one.size = 0x7fff, one.extended_size = 1024 * (uint32_t)m->gib;
            one.memory_type = (uint8_t)m->type, one.detail = m->is_unbuffered ? 0 : REGISTERED;
            one.rated_speed = one.configured_speed = (uint16_t)m->speed, one.technology = 3;
        }
        if (m->odd_offset && m->slots + slot == strrchr(m->slots, 'x'))
            memcpy((char *)&one + m->odd_offset, &m->odd_value, sizeof m->odd_value);
        bws_buffer_add(&table, &one, sizeof one);
        bws_buffer_printf(&table, "%s%c%s%c%c", label_of(m, m->locator, slot).text, 0,
                          bank_of(m, slot).text, 0, 0);
    }
    bws_buffer_add(&table, "\x7f\x04\xff\xff\0\0", 6);
    return table;
}

static void put_table(const machine *m)
{
    bws_buffer table = table_of(m);
    put(TABLE, table.at, table.count);
    free(table.at);
}

/* Last slot first, since udev promises no order. */
static bws_buffer database_of(const machine *m)
{
    bws_buffer lines = {0};
    bws_buffer_printf(&lines, "I:1234\nE:MEMORY_ARRAY_NUM_DEVICES=%zu\n", strlen(m->slots));
#define PROPERTY(form, ...)                                                                        \
    bws_buffer_printf(&lines, "E:MEMORY_DEVICE_%d_" form "\n", slot, __VA_ARGS__)
    for (int slot = (int)strlen(m->slots); slot--;) {
        PROPERTY("LOCATOR=%s", label_of(m, m->locator, slot).text);
        PROPERTY("BANK_LOCATOR=%s", bank_of(m, slot).text);
        if (m->slots[slot] == '.') {
            PROPERTY("PRESENT=%d", 0);
            continue;
        }
        PROPERTY("SIZE=%lld", (long long)m->gib << 30);
        PROPERTY("DATA_WIDTH=%d", 64);
        PROPERTY("TYPE=DDR%d", m->type == DDR5 ? 5 : 4);
        PROPERTY("TYPE_DETAIL=Synchronous%s", m->is_unbuffered ? "" : " Registered (Buffered)");
        PROPERTY("SPEED_MTS=%d", m->speed);
        PROPERTY("CONFIGURED_SPEED_MTS=%d", m->speed);
    }
    return lines;
}

/* The kernel keeps 1.6% of each domain, and the firmware 1 GiB of the first. */
static bws_topology *host_of(const machine *m)
{
    bws_topology *host = bws_alloc(1, sizeof *host);
    for (int i = 0; i < (m->has_one_cpu ? 1 : m->sockets); i++)
        BWS_PUSH(host->cpus, (bws_cpu){.os_index = i, .core = i, .package = i});
    for (char *next = (char *)m->domains; *next;) {
        double gib = 0.984 * strtod(next, &next) * m->gib - !host->domains.count;
        BWS_PUSH(host->domains, (bws_domain){.os_index = (int)host->domains.count,
                                             .memory_kind = "DDR",
                                             .memory_bytes = (int64_t)(gib * BWS_GIB),
                                             .peak_bytes_per_s = NAN});
    }
    return host;
}

/* As `expected` has it. Destroys the host. */
static bws_phrase peaks_of(bws_topology *host)
{
    bws_read_peaks(root, host);
    bws_phrase text = {""};
    BWS_EACH (domain, host->domains)
        text = bws_phrase_of(isnan(domain->peak_bytes_per_s) ? "%s- " : "%s%.1f ", text.text,
                             domain->peak_bytes_per_s / 1e9);
    if (host->population.filled)
        text = bws_phrase_of(host->population.empty < 0 ? "%s(%d+?)" : "%s(%d+%d)", text.text,
                             host->population.filled, host->population.empty);
    bws_topology_destroy(host);
    return bws_phrase_of("%s", bws_trim(text.text));
}

static void assert_peaks(const machine *m, const char *expected)
{
    bws_phrase found = peaks_of(host_of(m));
    if (strcmp(found.text, expected) != 0)
        fail_msg("%s: '%s', not '%s'", m->what, found.text, expected);
}

#define FULL_8 "xxxxxxxx"
#define FULL_16 FULL_8 FULL_8
#define FIRST_8 "x.x.x.x.x.x.x.x."
#define SECOND_8 ".x.x.x.x.x.x.x.x"
#define NAMED "P$s_Node0_Channel$c_Dimm$d"

static const machine dell = {"Dell PowerEdge R750, 2 Xeon Gold 6342",
                             "Not Specified",
                             "$A$i",
                             2,
                             8,
                             FULL_8 "........" FULL_8 "........",
                             16,
                             DDR4,
                             3200,
                             "8 8",
                             "- -"};

/* The labels, modules and speeds are those of listings in the Linux Hardware Project's collection,
 * github.com/linuxhw/DMI. A listing has no NUMA domains: those are each CPU's documented modes. */
TEST(real_machines)
{
    const machine rows[] = {
        {"Suma X7340A0, 2 EPYC 7543, two modules a channel", "P$s CHANNEL $l", "CPU$s_DIMM$l$d", 2,
         8, FULL_16 FULL_16, 64, DDR4, 2933, "16 16", "187.7 187.7 (16+0)"},
        {"TYAN S8026, EPYC 7351P, which always has four domains", "P0 CHANNEL $l",
         "P0_D1_UMC0_CH_$l$d", 1, 8, SECOND_8, 16, DDR4, 2400, "2 2 2 2",
         "38.4 38.4 38.4 38.4 (8+0)"},
        {"HPE Cray XD665, 2 EPYC 9354, in NPS2", "P$S CHANNEL $l", "CPU$S_DIMM_$l1", 2, 12,
         FULL_16 FULL_8, 64, DDR5, 4800, "6 6 6 6", "230.4 230.4 230.4 230.4 (24+0)"},
        {"ASRock Rack ROMED8-2T, EPYC 7272, four empty channels", "P0 CHANNEL $l", "DIMM 0", 1, 8,
         "x.x..x.x", 32, DDR4, 3200, "4", "102.4 (4+4)"},
        {"Supermicro SYS-620U-TNR, 2 Xeon Gold 6330, unequal sockets",
         "P$s_Node$n_Channel$h_Dimm$d", "P$S-DIMM$l$D", 2, 8, "x...x...x...x...x.......x.......",
         64, DDR4, 2933, "4 2", "93.9 46.9 (6+10)"},
        {"Supermicro SYS-4029GP-TRT2, 2 Xeon Silver 4114", "P$s_Node$n_Channel$h_Dimm$d",
         "P$S-DIMM$l$D", 2, 6, "x.....x.....x.....x.....", 8, DDR4, 2400, "2 2", "38.4 38.4 (4+8)",
         true, .empty_bank = "NO DIMM"},
        {"Gigabyte G482-Z54, 2 EPYC 7302", "BANK $d", "DIMM_P$s_$L$d", 2, 8, SECOND_8 SECOND_8, 16,
         DDR4, 3200, "8 8", "204.8 204.8 (16+0)"},
        {"Inspur NF5280M6, 2 Xeon Platinum 8358, in SNC2", "NODE $s", "CPU$s_C$cD$d", 2, 8,
         FIRST_8 FIRST_8, 16, DDR4, 3200, "4 4 4 4", "102.4 102.4 102.4 102.4 (16+0)"},
        {"Cisco UCS C240 M4, 2 Xeon E5-2680 v3", "NODE $s CHANNEL $c DIMM $d", "DIMM_$L$D", 2, 4,
         "x..x..x..x..x..x..x..x..", 16, DDR4, 2133, "4 4", "68.3 68.3 (8+0)"},
        {"Intel Birch Stream, 2 Xeon 6980P, in SNC3", "BANK $c", "CPU$s_DIMM_$l", 2, 12,
         FULL_16 FULL_8, 64, DDR5, 8800, "4 4 4 4 4 4",
         "281.6 281.6 281.6 281.6 281.6 281.6 (24+0)", true},
        {"ASRock Rack Z690D4U, Core i9-13900K", "BANK 0", "Controller$c-ChannelA-DIMM$d", 1, 2,
         ".x..", 32, DDR5, 4400, "1", "35.2 (1+1)", true},
        {"ASRock J3455M, whose two channels have one name", "BANK $c", "ChannelA-DIMM$c", 1, 2,
         "xx", 8, DDR4, 1866, "2", "-", true},
        dell,
    };
    EACH_ROW (row, rows) {
        clear_root();
        put_table(row);
        assert_peaks(row, row->expected);
        clear_root();
        bws_buffer database = database_of(row);
        put(DATABASE, database.at, database.count);
        free(database.at);
        assert_peaks(row, row->expected);
    }
}

#define BOARD(bank, slots, domains) bank, "DIMM $d", 2, 8, slots, 32, DDR4, 3200, domains
#define PLAIN BOARD(NAMED, FIRST_8 FIRST_8, "8 8")
#define ODD(field, value) .odd_offset = offsetof(module, field), .odd_value = (value)

static const machine plain = {"one module a channel", PLAIN, "204.8 204.8 (16+0)"};

TEST(the_peak_is_known_only_where_it_is_certain)
{
    const machine rows[] = {
        plain,
        {"both sockets interleaved", BOARD(NAMED, FIRST_8 FIRST_8, "16"), "409.6 (16+0)"},
        {"a lost channel", BOARD(NAMED, FIRST_8 FIRST_8, "8 7"), "204.8 179.2 (15+1)",
         ODD(size, 0)},
        {"a socket with no CPU", BOARD(NAMED, FIRST_8 "................", "8"), "204.8 (8+0)",
         .has_one_cpu = true},
        {"the same, where labels name no socket", "NODE 1", "DIMM_$L$D", 2, 8,
         FIRST_8 "................", 32, DDR4, 3200, "8", "204.8 (8+?)", .has_one_cpu = true},
        {"domains that share channels",
         BOARD(NAMED, FIRST_8 FIRST_8, "2.67 2.67 2.67 2.67 2.67 2.67"), "- - - - - - (16+0)"},
        {"mirrored memory", BOARD(NAMED, FIRST_8 FIRST_8, "4 4"), "- - (16+0)"},
        {"a larger domain", BOARD(NAMED, FIRST_8 FIRST_8, "8 9.5"), "- - (16+0)"},
        {"no channel in the labels", BOARD("PROC $S DIMM $i", FIRST_8 FIRST_8, "8 8"), "- -"},
        {"a channel with no name", BOARD("P$s CHANNELS $c", FIRST_8 FIRST_8, "8 8"), "- -"},
        {"the socket after the channel", "Channel$c_Socket$s", "DIMM 0", 2, 8, FULL_16, 32, DDR4,
         3200, "8 8", "- -"},
        {"the slot before the channel", BOARD("$l$d_Node$s_Channel$c", FULL_16 FULL_16, "16 16"),
         "- -"},
        {"labels that disagree", "P$s CHANNEL $i", "P$s-DIMM$l$D", 2, 8, FULL_16 FULL_16, 32, DDR4,
         3200, "16 16", "- -"},
        {"a desktop's letters", "BANK $c", "DIMM_$l1", 1, 4, "xxxx", 8, DDR4, 3200, "4", "-", true},
        {"a channel with one module of two", BOARD(NAMED, FULL_16 FULL_16, "16 15"), "- - (16+0)",
         ODD(size, 0)},
        {"a smaller module", BOARD(NAMED, FIRST_8 FIRST_8, "8 7.5"), "- - (16+0)",
         ODD(size, 16384)},
        {"an unknown size", PLAIN, "- -", ODD(size, 0xffff)},
        {"a slower module", PLAIN, "- - (16+0)", ODD(configured_speed, 2933)},
        {"a module that could go faster", PLAIN, plain.expected, ODD(rated_speed, 3600)},
        {"the clock in place of the rate", PLAIN, "- - (16+0)", ODD(rated_speed, 6400)},
        {"an unknown speed", PLAIN, "- - (16+0)", ODD(configured_speed, 0)},
        {"an odd width", PLAIN, "- - (16+0)", ODD(data_width, 32)},
        {"a virtual machine's RAM", PLAIN, "- -", ODD(memory_type, 7)},
        {"persistent memory", PLAIN, "- -", .odd_offset = offsetof(module, technology) - 1,
         .odd_value = 0x0700},
    };
    clear_root();
    EACH_ROW (row, rows) {
        put_table(row);
        assert_peaks(row, row->expected);
    }
}

/* `place` is a format of the channel in its controller. */
static void put_driver(int controllers, int channels, const char *place, int gib)
{
    for (int i = 0; i < controllers * channels; i++) {
        bws_phrase dimm = bws_phrase_of("sys/devices/system/edac/mc/mc%d/dimm%d", i / channels,
                                        i % channels),
                   location = bws_phrase_of(place, i % channels),
                   size = bws_phrase_of("%d\n", 1024 * gib);
        put(bws_phrase_of("%s/dimm_location", dimm.text).text, location.text,
            strlen(location.text));
        put(bws_phrase_of("%s/size", dimm.text).text, size.text, strlen(size.text));
    }
}

TEST(the_kernels_driver_places_modules_whose_labels_do_not)
{
    const machine desktop = {"DDR5 desktop", "BANK $c", "DIMM$i", 1,  2,   "xxxx", 16,
                             DDR5,           4400,      "4",      "", true};
    const struct {
        const machine *machine;
        int controllers, channels;
        const char *place;
        int gib;
        const char *expected;
    } rows[] = {
        {&dell, 8, 2, "channel %d slot 0 \n", 16, "204.8 204.8 (16+?)"},
        {&dell, 2, 8, "csrow 0 channel %d \n", 16, "204.8 204.8 (16+?)"},
        {&dell, 8, 2, "channel 0 slot %d \n", 16, "102.4 102.4 (8+?)"},
        {&dell, 1, 16, "memory %d \n", 16, "- -"},
        {&dell, 7, 2, "channel %d slot 0 \n", 16, "- -"},
        {&dell, 8, 4, "channel %d slot 0 \n", 8, "- -"},
        {&desktop, 2, 2, "channel %d slot 0 \n", 16, "-"},
        {&plain, 8, 2, "channel %d slot 0 \n", 32, plain.expected},
        {&plain, 8, 2, "channel 0 slot %d \n", 32, "- -"}, /* it contradicts the labels */
    };
    EACH_ROW (row, rows) {
        clear_root();
        put_table(row->machine);
        put_driver(row->controllers, row->channels, row->place, row->gib);
        assert_peaks(row->machine, row->expected);
    }
}

TEST(other_kinds_of_memory_have_no_peak)
{
    clear_root();
    put_table(&plain);
    bws_topology *host = host_of(&plain);
    BWS_PUSH(
        host->domains,
        (bws_domain){.memory_kind = "CXL", .memory_bytes = 32 * BWS_GIB, .peak_bytes_per_s = NAN});
    assert_string_equal(peaks_of(host).text, "204.8 204.8 - (16+0)");
    host = host_of(&plain);
    BWS_FORMAT(host->domains.at[1].memory_kind, "HBM");
    assert_string_equal(peaks_of(host).text, "- - (16+0)");
    host = host_of(&plain);
    host->domains.at[1].memory_side_cache_bytes = BWS_GIB;
    assert_string_equal(peaks_of(host).text, "- - (16+0)");
}

static void assert_right_or_unknown(const char *name, const bws_buffer *contents)
{
    put(name, contents->at, contents->count);
    bws_phrase found = peaks_of(host_of(&plain));
    if (!bws_starts_with(found.text, "- -") && !bws_starts_with(found.text, "204.8 204.8"))
        fail_msg("%s", found.text);
}

TEST(a_cut_or_damaged_list_gives_no_other_peak)
{
    uint64_t seed = 1;
    for (int is_udev = 0; is_udev < 2; is_udev++) {
        const char *name = is_udev ? DATABASE : TABLE;
        bws_buffer whole = is_udev ? database_of(&plain) : table_of(&plain);
        clear_root();
        for (bws_buffer cut = whole; cut.count >= 47;) {
            cut.count -= 47;
            assert_right_or_unknown(name, &cut);
        }
        for (int i = 0; i < 300; i++) {
            char *byte = &whole.at[next_random(&seed) % whole.count], before = *byte;
            *byte = (char)next_random(&seed);
            assert_right_or_unknown(name, &whole);
            *byte = before;
        }
        free(whole.at);
    }
}

static int make_root(void **state __attribute__((unused)))
{
    return mkdtemp(BWS_FORMAT(root, "/tmp/bwsurvey-peak-XXXXXX")) ? 0 : -1;
}

static int remove_root(void **state __attribute__((unused)))
{
    clear_root();
    return remove(root);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(real_machines),
        cmocka_unit_test(the_peak_is_known_only_where_it_is_certain),
        cmocka_unit_test(the_kernels_driver_places_modules_whose_labels_do_not),
        cmocka_unit_test(other_kinds_of_memory_have_no_peak),
        cmocka_unit_test(a_cut_or_damaged_list_gives_no_other_peak),
    };
    return cmocka_run_group_tests(tests, make_root, remove_root);
}
