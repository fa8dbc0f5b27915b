// Builds the image ahead of the tests, which then need no network at all.
import { labMissing, prepareImage } from './guest.mjs';

if (!labMissing()) {
  await prepareImage();
  if (process.argv[2] === 'wide') await prepareImage(true);
}
