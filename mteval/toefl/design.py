"""Moved to `designs`."""

from mteval.toefl.designs import Booklet as Booklet
from mteval.toefl.designs import Design as Design
from mteval.toefl.designs import find_design as find_design
from mteval.toefl.designs import freeze_design as freeze_design
from mteval.toefl.designs import load_design as load_design
