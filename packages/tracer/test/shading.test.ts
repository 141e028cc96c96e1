// These suites are one test file so that they share one compilation of the kernel, which takes longer than they do.
import './shading/guide.js';
import './shading/lights.js';
import './shading/materials.js';
import './shading/textures.js';
