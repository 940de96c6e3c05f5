// Two pictures whose alpha is zero in the sky. The marks go over the window's own picture.
uniform sampler2D tricked;
uniform sampler2D truth;
uniform vec2 pixel;

void main() {
    float missing = 0.0, extra = 0.0;
    // Three pixels thick, or a single wrong one would not be seen.
    for (int x = -1; x <= 1; ++x) {
        for (int y = -1; y <= 1; ++y) {
            vec2 place = (gl_FragCoord.xy + vec2(x, y)) * pixel;
            float drawn = sign(texture2D(tricked, place).a), due = sign(texture2D(truth, place).a);
            missing = max(missing, due - drawn);
            extra = max(extra, drawn - due);
        }
    }
    frag_color = missing > 0.0 ? vec4(0.91, 0.15, 0.11, 1.0)
        : extra > 0.0 ? vec4(0.04, 0.42, 1.0, 1.0)
        : vec4(1.0, 1.0, 1.0, 0.45);
}
