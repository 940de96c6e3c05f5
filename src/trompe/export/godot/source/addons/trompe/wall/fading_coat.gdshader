shader_type spatial;

#define FADING
#include "coat.gdshaderinc"
