#include "topology/sensors.h"

#include <limits.h>
#include <math.h>
#include <stdio.h>

#include "util/files.h"
#include "util/sysfs.h"

#define CLOCKS_READ 4        /* each read may interrupt its CPU */
#define MAX_CELSIUS 150.0    /* drivers give more, or 0, for a sensor that is not there */
#define MAX_WATTS 5000.0     /* more means that the counter was reset */
#define FIRST_NODE_SLOT 0x18 /* AMD's node N is the PCI device 00:18.3 + N */

typedef struct {
    char *folder;
    int64_t range_uj, last_uj;
} energy_counter;

struct bws_cpu_sensors {
    const char *root;
    const uint16_t *cpus;
    int cpu_count;
    bws_strings thermometers;          /* one for each die of the package */
    BWS_LIST(energy_counter) counters; /* likewise */
    int64_t last_ns;
};

/* A package's ID may be any number. hwmon's drivers count them from 0. */
typedef struct {
    size_t index, count;
} package_place;

static package_place place_of(const char *root, int package)
{
    bws_strings paths =
        bws_sysfs_list(root, "sys/devices/system/cpu/cpu[0-9]*/topology/physical_package_id");
    BWS_LIST(int64_t) ids = {0};
    BWS_EACH (path, paths) {
        int64_t id = bws_read_field("", "%s", *path);
        if (id >= 0)
            BWS_PUSH(ids, id);
    }
    ids.count = bws_sort_unique(ids.at, ids.count, sizeof *ids.at, bws_compare_counts);
    package_place place = {.count = ids.count};
    BWS_EACH (id, ids)
        place.index += *id < package;
    free(ids.at);
    bws_strings_free(&paths);
    return place;
}

static bool add_if_labelled(bws_cpu_sensors *sensors, const char *hwmon, const char *label)
{
    bws_strings paths = bws_sysfs_list(hwmon, "temp*_label");
    size_t before = sensors->thermometers.count;
    BWS_EACH (path, paths)
        if (!strcmp(bws_read_setting("%s", *path).text, label))
            bws_strings_printf(&sensors->thermometers, "%.*sinput",
                               (int)(strlen(*path) - strlen("label")), *path);
    bws_strings_free(&paths);
    return sensors->thermometers.count > before;
}

static long amd_node_of(const char *hwmon)
{
    char link[PATH_MAX], device[PATH_MAX];
    const char *slot =
        realpath(BWS_FORMAT(link, "%s/device", hwmon), device) ? strrchr(device, ':') : NULL;
    return slot ? strtol(slot + 1, NULL, 16) - FIRST_NODE_SLOT : -1;
}

static bws_strings hwmons_of(const char *root, const char *driver)
{
    bws_strings all = bws_sysfs_list(root, "sys/class/hwmon/hwmon*"), found = {0};
    BWS_EACH (hwmon, all)
        if (!strcmp(bws_read_setting("%s/name", *hwmon).text, driver))
            bws_strings_add(&found, *hwmon);
    bws_strings_free(&all);
    return found;
}

/* "Package id" counts dies. Where a package has several, nothing says which are whose. */
static void find_intel_thermometer(bws_cpu_sensors *sensors, int package, package_place place)
{
    bws_strings hwmons = hwmons_of(sensors->root, "coretemp");
    bws_phrase label = bws_phrase_of("Package id %zu", place.index);
    bws_phrase older_label = bws_phrase_of("Physical id %d", package);
    BWS_EACH (hwmon, hwmons)
        if (hwmons.count == place.count && !add_if_labelled(sensors, *hwmon, label.text))
            add_if_labelled(sensors, *hwmon, older_label.text);
    bws_strings_free(&hwmons);
}

static void find_amd_thermometers(bws_cpu_sensors *sensors, package_place place)
{
    bws_strings hwmons = hwmons_of(sensors->root, "k10temp");
    BWS_EACH (hwmon, hwmons) {
        long node = amd_node_of(*hwmon);
        /* The first is Tctl, which has an offset for the fans where there is also a Tdie. */
        if (place.count && hwmons.count % place.count == 0 && node >= 0 &&
            (size_t)node / (hwmons.count / place.count) == place.index &&
            !add_if_labelled(sensors, *hwmon, "Tdie"))
            bws_strings_printf(&sensors->thermometers, "%s/temp1_input", *hwmon);
    }
    bws_strings_free(&hwmons);
}

/* AMD's counters go by Intel's name too. */
static void find_counters(bws_cpu_sensors *sensors, int package)
{
    bws_strings zones = bws_sysfs_list(sensors->root, "sys/class/powercap/intel-rapl:*");
    bws_phrase whole = bws_phrase_of("package-%d", package);
    bws_phrase die = bws_phrase_of("package-%d-die-", package);
    BWS_EACH (zone, zones) {
        bws_phrase name = bws_read_setting("%s/name", *zone);
        if (!strcmp(name.text, whole.text) || bws_starts_with(name.text, die.text))
            BWS_PUSH(sensors->counters,
                     (energy_counter){bws_strdup(*zone),
                                      bws_read_field("", "%s/max_energy_range_uj", *zone), -1});
    }
    bws_strings_free(&zones);
}

bws_cpu_sensors *bws_cpu_sensors_find(const char *root, const uint16_t *cpus, int cpu_count)
{
    bws_cpu_sensors *sensors =
        bws_duplicate(&(bws_cpu_sensors){root, cpus, cpu_count}, sizeof *sensors);
    int64_t package = bws_read_field(
        "", "%s/sys/devices/system/cpu/cpu%d/topology/physical_package_id", root, *cpus);
    if (package >= 0 && package <= INT_MAX) {
        package_place place = place_of(root, (int)package);
        find_intel_thermometer(sensors, (int)package, place);
        find_amd_thermometers(sensors, place);
        find_counters(sensors, (int)package);
    }
    return sensors;
}

void bws_cpu_sensors_destroy(bws_cpu_sensors *sensors)
{
    if (!sensors)
        return;
    BWS_EACH (counter, sensors->counters)
        free(counter->folder);
    free(sensors->counters.at);
    bws_strings_free(&sensors->thermometers);
    free(sensors);
}

static double read_clock_hz(const bws_cpu_sensors *sensors)
{
    int count = BWS_MIN(sensors->cpu_count, CLOCKS_READ), known = 0;
    double sum = 0;
    for (int i = 0; i < count; i++) {
        int mhz = bws_read_clock_mhz(sensors->root, sensors->cpus[i * sensors->cpu_count / count],
                                     "scaling_cur_freq");
        known += mhz > 0;
        sum += 1e6 * BWS_MAX(mhz, 0);
    }
    return known ? sum / known : NAN;
}

static double read_hottest_celsius(const bws_cpu_sensors *sensors)
{
    double hottest = NAN;
    BWS_EACH (path, sensors->thermometers) {
        double celsius = (double)bws_read_field("", "%s", *path) / 1000;
        if (celsius > 0 && celsius < MAX_CELSIUS)
            hottest = fmax(hottest, celsius);
    }
    return hottest;
}

static double read_watts(bws_cpu_sensors *sensors, int64_t now_ns)
{
    double joules = 0;
    BWS_EACH (counter, sensors->counters) {
        int64_t uj = bws_read_field("", "%s/energy_uj", counter->folder);
        double used_uj = (double)uj - (double)counter->last_uj;
        if (used_uj < 0)
            used_uj += (double)counter->range_uj;
        joules += uj < 0 || counter->last_uj < 0 || used_uj <= 0 ? NAN : used_uj / 1e6;
        counter->last_uj = uj;
    }
    double watts = 1e9 * joules / (double)(now_ns - sensors->last_ns);
    sensors->last_ns = now_ns;
    return watts > 0 && watts < MAX_WATTS ? watts : NAN;
}

bws_sensor_values bws_cpu_sensors_read(bws_cpu_sensors *sensors, int64_t now_ns)
{
    double watts = read_watts(sensors, now_ns); /* first, while `now_ns` is still now */
    return bws_basic_sensors(read_clock_hz(sensors), read_hottest_celsius(sensors), watts);
}
