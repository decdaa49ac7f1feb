"""Kueue's scheduling decisions in process, through liballot.so."""

from .cluster import Cluster
from .values import Charge, Code, Error, Event, EventType, Job, News, Outcome, PodSet, Rest, Toleration

__all__ = ["Charge", "Cluster", "Code", "Error", "Event", "EventType", "Job", "News", "Outcome", "PodSet", "Rest",
           "Toleration"]
