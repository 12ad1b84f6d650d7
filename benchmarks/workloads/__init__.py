"""The jobs that are timed, as each program's users would write them."""

from workloads import (
    effects,
    everyday,
    families,
    mixed,
    preparing,
    programs,
    regression,
    small_fits,
    verbs,
)

WORKLOADS = [
    workload
    for topic in (
        regression,
        small_fits,
        families,
        mixed,
        effects,
        verbs,
        preparing,
        programs,
        everyday,
    )
    for workload in topic.WORKLOADS
]
