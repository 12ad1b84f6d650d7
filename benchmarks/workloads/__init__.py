"""The jobs that are timed, as each program's users would write them."""

from workloads import effects, families, mixed, programs, regression, small_fits, verbs

WORKLOADS = [
    workload
    for topic in (regression, small_fits, families, mixed, effects, verbs, programs)
    for workload in topic.WORKLOADS
]
