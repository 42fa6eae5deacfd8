/* Backtracking along a direction of descent, to Armijo's condition. */
#ifndef LS_LINE_SEARCH_H
#define LS_LINE_SEARCH_H

typedef struct {
  /* Moves to this multiple of the step, and returns the change from the start. */
  double (*change)(void *context, double length);
  void *context;
  double fall;       /* what the slope promises for the whole step */
  double share;      /* of the promise, which must be kept */
  double slack;      /* by how much it may be missed, as for rounding */
  double least_fall; /* a step that promises less is not tried */
} ls_line;

/* The length accepted, which is the last one tried; or 0 if none was. */
double ls_backtrack(ls_line line);

#endif
