import { test } from 'vitest';
import { checkSchedules } from './support/fault-schedule.ts';

// The system tests run 500.
test('seeded fault schedules each give the pixels of one node', () => checkSchedules(30));
