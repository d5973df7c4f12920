from config import celery as celery  # binds the tasks to our broker in every process
