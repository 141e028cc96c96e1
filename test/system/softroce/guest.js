// Runs inside the Soft-RoCE guest, and prints one line of JSON for each scenario as it ends.
//
//   test/rigs/softroce-run node --expose-gc test/system/softroce/guest.js [PATTERN]
import { SCENARIOS } from './scenarios.js';

const wanted = new RegExp(process.argv[2] ?? '');
for (const [name, scenario] of Object.entries(SCENARIOS)) {
  if (!wanted.test(name)) continue;
  const startMs = performance.now();
  const outcome = await scenario().then(
    (value) => ({ value }),
    (error) => ({ failure: error.stack }),
  );
  console.log(JSON.stringify({ name, seconds: Math.round(performance.now() - startMs) / 1000, ...outcome }));
}
