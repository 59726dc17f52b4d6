// H3's own build makes this header from a template, and fills in only a version that nothing here uses.
#include "h3api.h.in"
