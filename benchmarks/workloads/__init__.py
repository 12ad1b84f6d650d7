"""The jobs that are timed, as each program's users would write them."""

from workloads import effects, families, mixed, programs, regression, verbs

WORKLOADS = [
    workload
    for topic in (regression, families, mixed, effects, verbs, programs)
    for workload in topic.WORKLOADS
]
