"""`workbook mark`: find each answer, run it in a process of its own, and compare what it gave in this one."""
