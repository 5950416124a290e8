"""A refining step makes a new prediction run from others. Its fields are its settings."""

from metrics.refine.calibrate import Calibrate
from metrics.refine.consensus import Consensus
from metrics.refine.nms import Nms
from metrics.refine.propagate import Propagate
from metrics.refine.reflections import Reflections
from metrics.refine.step import Refined, Step, StepInput
from metrics.refine.tubes import Tubes

STEPS: dict[str, type[Step]] = {
    step.__name__.lower(): step
    for step in (Consensus, Calibrate, Nms, Tubes, Propagate, Reflections)
}

__all__ = ["STEPS", "Refined", "Step", "StepInput"]
