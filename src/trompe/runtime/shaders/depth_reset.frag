void main() {
    frag_color = vec4(0.0);
}
