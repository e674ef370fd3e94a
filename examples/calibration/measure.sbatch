#!/bin/sh
# Measures a cluster for `epsim calibrate`. Load your MPI module, then run `sbatch measure.sbatch` in
# this directory. MPICC names another compiler wrapper, such as cc on a Cray.
#SBATCH --job-name=epsim-measure
#SBATCH --nodes=4
#SBATCH --exclusive
#SBATCH --hint=nomultithread
#SBATCH --time=00:15:00
set -eu

output=measurements-$SLURM_JOB_ID.csv
program=./measure-$SLURM_JOB_ID
cores=$(lscpu --parse=socket,core | grep -v '^#' | sort -u | wc -l)
"${MPICC:-mpicc}" -std=c99 -O2 -fopenmp measure.c -o "$program"

# run_mode NODES PPN MODE
run_mode() {
    OMP_NUM_THREADS=$((cores / $2)) OMP_PLACES=cores OMP_PROC_BIND=close \
        srun --nodes="$1" --ntasks="$(($1 * $2))" --ntasks-per-node="$2" \
        --cpus-per-task="$((cores / $2))" --distribution=block:block --cpu-bind=cores \
        "$program" "$3" >>"$output"
}

# Interference can last longer than one size's batches. Calibration takes the median of the runs.
for _ in 1 2 3; do
    run_mode "$SLURM_JOB_NUM_NODES" "$cores" messages
done
run_mode 1 1 triad
for ppn in 1 $(((cores + 1) / 2)) "$cores"; do
    run_mode 1 "$ppn" memory
    run_mode 2 "$ppn" memory
done

# MPICH gives communicators their own contexts only on request, and at most 64.
export MPIR_CVAR_CH4_NUM_VCIS=$((cores < 63 ? cores + 1 : 64))
export MPICH_MAX_THREAD_SAFETY=multiple
run_mode 2 1 threads

rm "$program"
echo "Next: epsim calibrate $output --cores $cores --library NAME -o cluster.xml"
