/* Loops of known pattern for valgrind to trace: traced_program triad|columns|lookup */
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#define SIDE 250
#define COUNT (SIDE * SIDE)
#define SLOTS 65536

static double a[COUNT], b[COUNT], c[COUNT];
static struct {
    uint64_t key, value;
} table[SLOTS];

static double triad(void)
{
    for (int i = 0; i < COUNT; i++) {
        b[i] = i;
        c[i] = 2 * i;
    }
    for (int i = 0; i < COUNT; i++)
        a[i] = b[i] + 3 * c[i];
    return ((volatile double *)a)[7];
}

static double columns(void)
{
    volatile double *matrix = a; /* so that the loops are not interchanged */
    for (int i = 0; i < COUNT; i++)
        matrix[i] = i;
    double sum = 0;
    for (int column = 0; column < SIDE; column++)
        for (int row = 0; row < SIDE; row++)
            sum += matrix[row * SIDE + column];
    return sum;
}

static uint64_t slot_of(uint64_t key)
{
    uint64_t slot = key * 0x9e3779b97f4a7c15 >> 48;
    while (table[slot].key && table[slot].key != key)
        slot = (slot + 1) % SLOTS;
    return slot;
}

static double lookup(void)
{
    for (uint64_t key = 1; key <= 5000; key++)
        table[slot_of(key)].key = key;
    uint64_t sum = 0;
    for (uint64_t key = 1; key <= 40000; key++)
        sum += table[slot_of(key)].value;
    return (double)sum;
}

int main(int argc, char **argv)
{
    if (argc != 2)
        return 2;
    printf("%g\n", !strcmp(argv[1], "triad")     ? triad()
                   : !strcmp(argv[1], "columns") ? columns()
                                                 : lookup());
    return 0;
}
