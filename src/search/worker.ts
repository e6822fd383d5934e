export { scan as default } from './kernels.js';
