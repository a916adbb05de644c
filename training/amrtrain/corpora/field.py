from amrclassify.frontend.settings import FrontEndSettings

LABELS = ()
FRONT_END = FrontEndSettings()
make = None
