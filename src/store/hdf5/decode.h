#ifndef BWS_STORE_HDF5_DECODE_H
#define BWS_STORE_HDF5_DECODE_H

#include "store/hdf5/read.h"
#include "store/survey_file.h"

/* Fills an empty survey from an open file, and validates it. */
int bws_h5_decode(const bws_h5_reader *in, bws_survey *survey, bws_read_depth depth,
                  bws_error *err);

#endif
