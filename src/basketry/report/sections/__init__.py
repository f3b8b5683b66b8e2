"""The questions that a report answers. To add one, subclass `Section` in a module here, and list it below."""

from basketry.report.sections.base import Section
from basketry.report.sections.calendar import Calendar
from basketry.report.sections.categories import Categories
from basketry.report.sections.habits import ComeBack, Next
from basketry.report.sections.promote import Promote
from basketry.report.sections.sets import Sets
from basketry.report.sections.substitutes import Substitutes

#: In the order of the report, in which their findings also take turns to lead it.
SECTIONS: list[type[Section]] = [Promote, Sets, Categories, Substitutes, Calendar, Next, ComeBack]
