shader_type spatial;

#include "silhouette.gdshaderinc"
