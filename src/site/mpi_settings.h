#ifndef BWS_SITE_MPI_SETTINGS_H
#define BWS_SITE_MPI_SETTINGS_H

/* Call it before MPI starts. Some libraries open the GPUs in MPI_Init, which takes memory from the
 * workers, and the whole GPU where only one process may use it. No message is in a GPU's memory. */
void bws_turn_off_gpu_aware_mpi(void);

/* Call it before MPI starts. Replaces the settings of Cray MPICH and Slingshot that end a survey.
 */
void bws_adjust_cray_settings(void);

#endif
