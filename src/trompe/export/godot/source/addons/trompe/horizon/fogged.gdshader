shader_type spatial;

#define FOGGED
#include "silhouette.gdshaderinc"
