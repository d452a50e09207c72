"""The ways to get parameters from answers. None of them knows a model by name.

`protocol.fit(model, group, ...)` fits one group, and `protocol.hold_out(models, study, ...)`
repeats that fit without each person. `base` describes what they return.
"""

from condlib.conditionals.protocols.adaptive import Adaptive
from condlib.conditionals.protocols.pooled import Pooled
from condlib.conditionals.protocols.published import Published
from condlib.errors import check_choice

Protocol = Pooled | Published | Adaptive
PROTOCOLS: dict[str, Protocol] = {p.name: p for p in (Pooled(), Published(), Adaptive())}


def as_protocol(protocol: str | Protocol) -> Protocol:
    if isinstance(protocol, Protocol):
        return protocol
    check_choice("protocol", protocol, PROTOCOLS)
    return PROTOCOLS[protocol]
