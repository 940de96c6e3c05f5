shader_type spatial;

#include "coat.gdshaderinc"
