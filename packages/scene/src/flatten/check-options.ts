import { inspect } from 'node:util';
import { SceneError } from '../errors.js';
import type { FlattenOptions } from '../options.js';

type Rule = [expectation: string, holds: (value: unknown) => boolean];

const number = (expectation: string, holds: (value: number) => boolean): Rule => [
  expectation,
  (value) => Number.isFinite(value) && holds(value as number),
];
const triple = ([expectation, holds]: Rule): Rule => [
  `three numbers, each ${expectation}`,
  (value) => Array.isArray(value) && value.length === 3 && value.every(holds),
];
const oneOf = (...choices: unknown[]): Rule => [choices.join(' or '), (value) => choices.includes(value)];

const FINITE = number('finite', () => true);
const POSITIVE = number('above 0', (value) => value > 0);
const NOT_NEGATIVE = number('0 or more', (value) => value >= 0);

const RULES: Partial<Record<keyof FlattenOptions, Rule>> = {
  aspect: POSITIVE,
  lookFrom: triple(FINITE),
  lookAt: triple(FINITE),
  fovDegrees: number('between 0 and 180', (value) => value > 0 && value < 180),
  projection: oneOf('perspective', 'orthographic'),
  apertureRadius: NOT_NEGATIVE,
  focusDistance: POSITIVE,
  environmentRotationDegrees: FINITE,
  environmentStrength: NOT_NEGATIVE,
  backdrop: triple(NOT_NEGATIVE),
  cameraLight: NOT_NEGATIVE,
  maxTextureSize: number('a whole number above 0', (value) => Number.isInteger(value) && value > 0),
  framing: oneOf('still', 'animation', 'turntable'),
};

export function checkOptions(options: FlattenOptions): void {
  for (const [name, [expectation, holds]] of Object.entries(RULES)) {
    const value = options[name as keyof FlattenOptions];
    if (value !== undefined && !holds(value)) {
      throw new SceneError('bad-option', `${name} is ${inspect(value)}, but must be ${expectation}.`);
    }
  }
}
